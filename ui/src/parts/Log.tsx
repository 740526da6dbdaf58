// What a command printed, in its colours. It stays at its end as it grows, unless the person has scrolled away.
import Anser from "anser";
import { memo, useLayoutEffect, useMemo, useRef } from "react";
import { counted } from "./format";
import "./log.css";

/** How test runners and compilers begin to tell of a failure, the surest first. */
const FAILURES = [
  /^(=+ (FAILURES|ERRORS) =+|\s*--- FAIL|FAIL: |ERROR: |\s*not ok |failures:|\s*● .* ›|⎯+ Failed|\[ERROR\]|\s*\d+ failing)/,
  /^(Traceback|panic:|\s*(FAIL|FAILED|[✕✗✖×]) )|\berror( TS\d+|\[\w+\])?:|\w(Error|Exception)\b:/,
  /^Error: /,
];
const NEAR_END = 40;
const [BEFORE_FAILURE, AFTER_FAILURE, AT_END] = [500, 2000, 500];

/** A carriage return draws the line anew, as a progress bar does. */
const lastDrawn = (line: string) => line.replace(/\r+$/, "").split("\r").at(-1) ?? "";
const linesOf = (text: string) =>
  text
    .replace(/\r*\n$/, "")
    .split("\n")
    .map(lastDrawn);

function failureIn(lines: string[]) {
  const plain = lines.map((line) => Anser.ansiToText(line));
  return FAILURES.map((sign) => plain.findIndex((line) => sign.test(line))).find((index) => index >= 0);
}

/** Of a long log, the lines about its failure and those at its end. Many more would freeze the page. */
export function excerpt(text: string, seeksFailure: boolean) {
  const lines = linesOf(text);
  const failure = (seeksFailure ? failureIn(lines) : undefined) ?? lines.length;
  const from = Math.max(0, Math.min(failure, lines.length - AFTER_FAILURE) - BEFORE_FAILURE);
  const until = from + BEFORE_FAILURE + AFTER_FAILURE;
  const between = lines.length - until - AT_END;
  if (between > 0) lines.splice(until, between, `\x1b[2m… ${counted(between, "line")} left out …\x1b[0m`);
  return { text: lines.slice(from).join("\n"), isWhole: from === 0 && between <= 0 };
}

const Line = memo(({ text, failure }: { text: string; failure: boolean }) => (
  <div data-failure={failure || undefined}>
    {Anser.ansiToJson(text, { use_classes: true, remove_empty: true }).map(({ content, fg, decorations }, index) => (
      <span key={index} className={[fg?.replace("bright-", ""), ...decorations].join(" ")}>
        {content}
      </span>
    ))}
  </div>
));

export function Log({ text, seeksFailure }: { text: string; seeksFailure: boolean }) {
  const lines = useMemo(() => linesOf(text), [text]);
  const failure = useMemo(() => (seeksFailure ? failureIn(lines) : undefined), [lines, seeksFailure]);
  const box = useRef<HTMLElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (!(box.current && follows.current && lines.length)) return;
    const found = failure === undefined ? undefined : (box.current.children[failure] as HTMLElement);
    box.current.scrollTop = found ? found.offsetTop - 2 * NEAR_END : box.current.scrollHeight;
  }, [lines, failure]);
  return (
    <section
      ref={box}
      className="log mono text"
      aria-label="Log"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
      tabIndex={0}
      data-autofocus
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        follows.current = scrollHeight - scrollTop - clientHeight < NEAR_END;
      }}
    >
      {lines.map((line, index) => (
        <Line key={index} text={line} failure={index === failure} />
      ))}
    </section>
  );
}
