// Writing comments on lines, and sending them to the team together.

import { Textarea } from "@mantine/core";
import { randomId } from "@mantine/hooks";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, body, tell } from "../api/client";
import { isClosed, of, type Run } from "../api/runs";
import { IconButton } from "../parts/basics";
import { Composer } from "../parts/Composer";
import { Dialog } from "../parts/Dialog";
import { Form } from "../parts/Form";
import { counted } from "../parts/format";
import type { Comment, Note, Notebook } from "./notebook";

const linesOf = ({ startLine, line, side }: Comment) =>
  `${side === "old" ? "old " : ""}${startLine ? `lines ${startLine} to ${line}` : `line ${line}`}`;

export const written = ({ comments }: Notebook) => comments.filter(({ text }) => text.trim());

const without = (comment: Comment) => (last: Notebook) => ({
  comments: last.comments.filter(({ id }) => id !== comment.id),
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

type SendProps = { run: Run; notebook: Notebook; note: Note; onClose: () => void };

export function SendDialog({ run, notebook, note, onClose }: SendProps) {
  const [id] = useState(() => randomId("page-"));
  const navigate = useNavigate();
  const comments = written(notebook);
  async function send() {
    const review = { id, text: notebook.summary, comments: comments.map(({ id: _, ...comment }) => comment) };
    const reply = await body(api.POST("/api/runs/{run}/review", { ...of(run.id), body: review }));
    tell(reply.message);
    note((last) => ({ comments: [], summary: "", commentedOn: last.seen }));
    if (reply.id !== run.id) navigate(`/runs/${reply.id}`);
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
            </code>
            <pre className="mono text">{comment.code}</pre>
            <div className="row">
              <p className="text grow">{comment.text}</p>
              <IconButton label="Leave this comment out" icon={Trash2} onClick={() => note(without(comment))} />
            </div>
          </div>
        ))}
        <Composer
          label="About the whole change"
          rows={2}
          focused
          value={notebook.summary}
          onChange={(summary) => note(() => ({ summary }))}
        />
      </Form>
    </Dialog>
  );
}
