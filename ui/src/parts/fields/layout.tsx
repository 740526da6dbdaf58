// How fields are put together.
import { Title } from "@mantine/core";
import { ChevronRight } from "lucide-react";
import { type ReactNode, use, useEffect, useRef } from "react";
import { counted } from "../format";
import { Faults } from "./binding";

export function Group({ title, about, children }: { title: string; about?: ReactNode; children: ReactNode }) {
  return (
    <section className="field-group field-stack" aria-label={title}>
      <header>
        <Title order={2}>{title}</Title>
        {about && <p className="text muted">{about}</p>}
      </header>
      {children}
    </section>
  );
}

/** Fields that are rarely needed. `summary` says what is set among them, and a fault among them unfolds them. */
export function Fold({ title, summary, children }: { title: string; summary?: ReactNode; children: ReactNode }) {
  const fold = useRef<HTMLDetailsElement>(null);
  const faulty = use(Faults)
    .map(({ path }) => path)
    .join();
  useEffect(() => {
    if (faulty && fold.current?.querySelector(".mantine-InputWrapper-error")) fold.current.open = true;
  }, [faulty]);
  return (
    <details className="field-fold" ref={fold}>
      <summary>
        <ChevronRight />
        <span className="fixed">{title}</span>
        <span className="muted clip">{summary}</span>
      </summary>
      <div className="field-stack">{children}</div>
    </details>
  );
}

/** Short fields side by side. */
export const Columns = ({ children }: { children: ReactNode }) => <div className="field-columns">{children}</div>;

/** What is set behind a fold, in a few words. */
export const summary = (...points: unknown[]) =>
  points.filter((point) => typeof point === "string" && point).join(", ");

export function howMany(members: object | null | undefined, noun: string) {
  const count = Object.keys(members ?? {}).length;
  return count > 0 && counted(count, noun);
}
