// The reviews that were sent, and where their comments belong in a later diff.
import { api, body, type Schemas, type Sent } from "../api/client";
import { of, type Run, useDetail } from "../api/runs";
import { type DiffFile, standsAt } from "./diffs";

export type SentReview = Sent<Schemas["Review"]>;
export type SentComment = SentReview["comments"][number];

/** Oldest first. A follow-up has those of the earlier run too. */
export const useSentReviews = ({ id }: Run) =>
  useDetail(id, ["reviews"], () => body(api.GET("/api/runs/{run}/reviews", of(id))));

/** Lines that were new at the review are the old ones in what has changed since. Line 0 is the file's head. */
export function whereNow(file: DiffFile, comment: SentComment) {
  const side = ([comment.side, "old"] as const).find((each) => standsAt(file, { ...comment, side: each }));
  return side ? { side, line: comment.line } : { side: file.type === "deleted" ? "old" : "new", line: 0 };
}
