// Writing comments on lines, and sending them to the team together.

import { Textarea } from "@mantine/core";
import { randomId } from "@mantine/hooks";
import { Trash2 } from "lucide-react";
import { useRef } from "react";
import { useNavigate } from "react-router";
import { api, body, Refusal, type Schemas, tell } from "../api/client";
import { isClosed, of, type Run } from "../api/runs";
import { IconButton } from "../parts/basics";
import { Composer } from "../parts/Composer";
import { Dialog } from "../parts/Dialog";
import { Form } from "../parts/Form";
import { counted } from "../parts/format";
import { addressOf } from "../runs/items/statuses";
import type { Place } from "./diffs";
import { type Comment, handOn, type Note, type Notebook } from "./notebook";

const MAX_COMMENT = 4000;

export const linesOf = ({ startLine, line, side }: Place) =>
  `${side === "old" ? "old " : ""}${startLine ? `lines ${startLine} to ${line}` : `line ${line}`}`;

export const Quoted = ({ code }: { code: string }) => <pre className="mono text quoted-code">{code}</pre>;

export const written = ({ comments }: Notebook) => comments.filter(({ text }) => text.trim());

const without =
  (...gone: Comment[]) =>
  (last: Notebook) => ({
    comments: last.comments.filter(({ id }) => !gone.some((comment) => comment.id === id)),
  });

type BoxProps = { comment: Comment; note: Note; focused?: boolean; onBlur?: () => void };

export function CommentBox({ comment, note, focused, onBlur }: BoxProps) {
  const write = (text: string) =>
    note((last) => ({ comments: last.comments.map((each) => (each.id === comment.id ? { ...each, text } : each)) }));
  const remove = () => note(without(comment));
  return (
    <div className="comment">
      <Textarea
        className="grow"
        label={`Comment on ${linesOf(comment)}`}
        placeholder="What should change? It is kept as you type, and goes with your review."
        autosize
        minRows={2}
        maxLength={MAX_COMMENT}
        ref={(field) => {
          // The viewer gives the box its place in the page a moment after it is made.
          if (focused) requestAnimationFrame(() => field?.focus());
        }}
        defaultValue={comment.text}
        onChange={({ target }) => write(target.value)}
        onBlur={onBlur}
        onKeyDown={({ key, metaKey, ctrlKey, currentTarget }) => {
          if (key !== "Escape" && !(key === "Enter" && (metaKey || ctrlKey))) return;
          currentTarget.blur();
          if (!comment.text.trim()) remove();
        }}
      />
      <IconButton label="Delete this comment" icon={Trash2} onClick={remove} />
    </div>
  );
}

/** The innermost item in whose work a comment was written. */
const itemOf = (run: Run, { step }: Comment) =>
  run.items
    .filter((item) => `${step}/`.startsWith(`${addressOf(item)}/`))
    .sort((a, b) => a.step.length - b.step.length)
    .at(-1);

/** An item at work hears the comments on its own diff, and the other items do not. Null is the whole team. */
function recipientOf(run: Run, comment: Comment) {
  const item = itemOf(run, comment);
  return item && !isClosed(run) && ["running", "waiting"].includes(item.status) ? addressOf(item) : null;
}

/** Sent again after a lost reply, a review keeps its id and so counts once. An edited or refused one is new. */
function usePosting(run: string) {
  const ids = useRef(new Map<string, string>());
  return async (review: Schemas["ReviewRequest"]) => {
    const content = JSON.stringify(review);
    const id = ids.current.get(content) ?? randomId("page-");
    ids.current.set(content, id);
    try {
      return await body(api.POST("/api/runs/{run}/review", { ...of(run), body: { ...review, id } }));
    } catch (error) {
      if (error instanceof Refusal && error.status < 500) ids.current.delete(content);
      throw error;
    }
  };
}

type SendProps = { run: Run; notebook: Notebook; note: Note; onClose: () => void };

export function SendDialog({ run, notebook, note, onClose }: SendProps) {
  const post = usePosting(run.id);
  const navigate = useNavigate();
  const comments = written(notebook);
  async function send() {
    const parcels = Map.groupBy(comments, (comment) => recipientOf(run, comment));
    if (notebook.summary.trim() && !parcels.has(null)) parcels.set(null, []);
    for (const [to, own] of parcels) {
      const text = to ? "" : notebook.summary;
      const reply = await post({ to, text, comments: own.map(({ id, step, ...comment }) => comment) });
      tell(reply.message);
      note((last) => ({ ...without(...own)(last), ...(!to && { summary: "", commentedOn: last.seen }) }));
      if (reply.id !== run.id) {
        handOn(notebook, reply.id);
        navigate(`/runs/${reply.id}`);
      }
    }
  }
  function whom(comment: Comment) {
    const item = itemOf(run, comment);
    if (!item) return "";
    return recipientOf(run, comment) ? ` · for ${item.id} alone` : ` · for the team, as ${item.id} is not at work`;
  }
  return (
    <Dialog title="Send your review" size="lg" onClose={onClose}>
      <Form
        verb={comments.length ? `Send ${counted(comments.length, "comment")}` : "Send"}
        send={send}
        onDone={onClose}
        disabled={!(comments.length || notebook.summary.trim())}
      >
        <p className="text muted">
          {isClosed(run) ? "This run is closed, so a follow-up run takes them on. " : ""}
          The developer gets your comments with their code, and the reviewer is asked whether each was met.
        </p>
        {comments.map((comment) => (
          <div key={comment.id} className="box quoted-comment">
            <code className="text muted">
              {comment.path}, {linesOf(comment)}
              {whom(comment)}
            </code>
            <Quoted code={comment.code} />
            <div className="row">
              <p className="text grow">{comment.text}</p>
              <IconButton label="Leave this comment out" icon={Trash2} onClick={() => note(without(comment))} />
            </div>
          </div>
        ))}
        <Composer
          label={
            comments.some((comment) => recipientOf(run, comment)) ? "For the whole team" : "About the whole change"
          }
          rows={2}
          focused
          value={notebook.summary}
          onChange={(summary) => note(() => ({ summary }))}
        />
      </Form>
    </Dialog>
  );
}
