// What a person has sent, to hold the new changes against.
import { Ago } from "../parts/Ago";
import { Pill } from "../parts/basics";
import { counted } from "../parts/format";
import { linesOf, Quoted } from "./Comments";
import type { DiffFile } from "./diffs";
import type { SentComment, SentReview } from "./sent";

/** In the diff. One that is not beside its lines quotes them. */
export function SentBox({ comment, quotes }: { comment: SentComment; quotes: boolean }) {
  return (
    <div className="comment sent-comment">
      <div className="row muted">
        <Pill>Sent</Pill>
        Your comment on {linesOf(comment)}
        {quotes && ", which read:"}
      </div>
      {quotes && <Quoted code={comment.code} />}
      <p className="text">{comment.text}</p>
    </div>
  );
}

type Props = {
  reviews: SentReview[];
  fileOf: (comment: SentComment) => DiffFile | undefined;
  onPick: (file: DiffFile, comment: SentComment) => void;
};

/** Above the diff, so that a comment on a file that nobody has touched is not forgotten. */
export function SentReviews({ reviews, fileOf, onPick }: Props) {
  if (!reviews.length) return null;
  const comments = reviews.flatMap((review) => review.comments);
  const elsewhere = comments.filter((comment) => !fileOf(comment)).length;
  const counts = [
    comments.length > 0 && counted(comments.length, "comment"),
    elsewhere > 0 && `${elsewhere} outside these changes`,
  ];
  function place(comment: SentComment) {
    const [file, name] = [fileOf(comment), `${comment.path}, ${linesOf(comment)}`];
    return file ? (
      <button type="button" className="link" onClick={() => onPick(file, comment)}>
        {name}
      </button>
    ) : (
      <span className="muted">
        {name} <Pill tone="warn">Outside these changes</Pill>
      </span>
    );
  }
  return (
    <details className="verdict sent-reviews">
      <summary className="clip">
        <b>You sent {counted(reviews.length, "review")}</b>{" "}
        <span className="muted">{counts.filter(Boolean).join(", ")}</span>
      </summary>
      {reviews.toReversed().map((review) => (
        <div key={review.id}>
          <p className="text">
            <Ago when={review.at} /> {review.text}
          </p>
          {review.comments.map((comment, index) => (
            <p key={index} className="text">
              {place(comment)} {comment.text}
            </p>
          ))}
        </div>
      ))}
    </details>
  );
}
