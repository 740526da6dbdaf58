import { Textarea } from "@mantine/core";
import { Eye, Maximize2, Mic, MicOff, Pencil } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { PromptMenu } from "../library/PromptMenu";
import { IconButton } from "./basics";
import { Dialog } from "./Dialog";
import { useDictation } from "./dictation";
import { Markdown } from "./Markdown";

type Props = {
  label: string;
  value: string;
  onChange: (value: string) => void;
  placeholder?: string;
  rows?: number;
  focused?: boolean;
  error?: ReactNode;
};

const touch = (first: string, second: string) => /\S$/.test(first) && /^\S/.test(second);

function Editor({
  label,
  value,
  onChange,
  placeholder,
  rows = 4,
  focused,
  error,
  onEnlarge,
}: Props & { onEnlarge?: () => void }) {
  const id = useId();
  const field = useRef<HTMLTextAreaElement>(null);
  const [previewing, setPreviewing] = useState(false);

  /** `gap` keeps it apart from the text on either side. */
  function insert(words: string, gap: string) {
    const { selectionStart = value.length, selectionEnd = value.length } = field.current ?? {};
    const [before, after] = [value.slice(0, selectionStart), value.slice(selectionEnd)];
    const text = (touch(before, words) ? gap : "") + words;
    onChange(before + text + (touch(words, after) ? gap : "") + after);
    requestAnimationFrame(() => {
      field.current?.focus();
      field.current?.setSelectionRange(selectionStart + text.length, selectionStart + text.length);
    });
  }
  // A field that opens with text in it would have its caret before that text.
  useEffect(() => field.current?.setSelectionRange(field.current.textLength, field.current.textLength), []);
  const dictation = useDictation((words) => insert(words, " "));

  return (
    <div>
      <div className="composer-tools">
        <label className="composer-label" htmlFor={id}>
          {label}
        </label>
        <PromptMenu text={value} onInsert={(prompt) => insert(prompt, "\n\n")} />
        {dictation && (
          <IconButton
            label={dictation.listening ? "Stop dictating" : "Dictate"}
            icon={dictation.listening ? MicOff : Mic}
            color={dictation.listening ? "red" : "gray"}
            onClick={dictation.toggle}
          />
        )}
        <IconButton
          label={previewing ? "Write" : "Preview"}
          icon={previewing ? Pencil : Eye}
          onClick={() => setPreviewing(!previewing)}
        />
        {onEnlarge && <IconButton label="Full screen" icon={Maximize2} onClick={onEnlarge} />}
      </div>
      {previewing ? (
        <div className="box padded">
          <Markdown>{value || "Nothing to preview."}</Markdown>
        </div>
      ) : (
        <Textarea
          id={id}
          ref={field}
          value={value}
          placeholder={placeholder}
          error={error}
          data-autofocus={focused || undefined}
          {...(onEnlarge
            ? { autosize: true, minRows: rows, maxRows: 14 }
            : { styles: { input: { height: "calc(100dvh - 120px)" } } })}
          onChange={(event) => onChange(event.target.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) event.currentTarget.form?.requestSubmit();
          }}
        />
      )}
    </div>
  );
}

/** A markdown field with saved prompts, dictation, a preview and a full-screen mode. */
export function Composer(props: Props) {
  const [enlarged, setEnlarged] = useState(false);
  return (
    <>
      <Editor {...props} onEnlarge={() => setEnlarged(true)} />
      {enlarged && (
        <Dialog fullScreen title="Full screen" onClose={() => setEnlarged(false)}>
          <Editor {...props} focused />
        </Dialog>
      )}
    </>
  );
}
