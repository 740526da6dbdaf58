// The small pieces that every screen uses.
import { ActionIcon, type ActionIconProps, Button, Loader, Title, Tooltip } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { Link } from "react-router";
import { forThePage, LINK } from "./wording";

export type Tone = "muted" | "accent" | "good" | "warn" | "bad";

export function Pill({ tone = "muted", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="pill" data-tone={tone}>
      {children}
    </span>
  );
}

type IconButtonProps = { label: string; icon: LucideIcon } & ActionIconProps &
  Omit<ComponentProps<"button">, "color" | "style">;

export function IconButton({ label, icon: Icon, ...rest }: IconButtonProps) {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} {...rest}>
        <Icon />
      </ActionIcon>
    </Tooltip>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
  action,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon />
      <Title order={2}>{title}</Title>
      <p className="muted text">{children}</p>
      {action}
    </div>
  );
}

export function Screen({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }) {
  return (
    <div className="screen">
      <div className="row wrap">
        <Title order={1} mr="auto">
          {title}
        </Title>
        {tools}
      </div>
      {children}
    </div>
  );
}

/** What was last read stays on show while the service is away. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error)
    return (
      <div className="empty">
        <Loader size="xs" color="gray" role="status" aria-label="Loading" />
      </div>
    );
  const again = (
    <Button variant="default" onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return (
    <Empty icon={CircleAlert} title="This could not be read" action={again}>
      <Sentence text={query.error.message} />
    </Empty>
  );
}

const bringIntoView = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

export function Problem({ error }: { error: Error | null }) {
  return (
    error && (
      <p className="text toned" data-tone="bad" role="alert" ref={bringIntoView}>
        <Sentence text={error.message} />
      </p>
    )
  );
}

export function Points({ title, points = [] }: { title: string; points?: string[] }) {
  return (
    points.length > 0 && (
      <div>
        <span className="muted">{title}</span>
        <ul className="points">
          {points.map((point, index) => (
            <li className="text" key={index}>
              {point}
            </li>
          ))}
        </ul>
      </div>
    )
  );
}

/** Text whose backticks mark code. Nothing else in it is markup. */
export const WithCode = ({ text }: { text: string }) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));

function WithLinks({ text }: { text: string }) {
  const parts = text.split(LINK);
  return parts.map((part, index) => {
    if (index % 3 === 0) return <WithCode key={index} text={part} />;
    return (
      index % 3 === 1 && (
        <Link key={index} className="link" to={parts[index + 1] ?? ""}>
          {part}
        </Link>
      )
    );
  });
}

/** A message of the service's, in the page's words. What only a terminal can do is folded. */
export function Sentence({ text: message }: { text: string }) {
  const { text, inTerminal } = forThePage(message);
  const [isUnfolded, unfold] = useState(false);
  return (
    <>
      <WithLinks text={text} />
      {inTerminal && " "}
      {inTerminal && (
        <button type="button" className="link" aria-expanded={isUnfolded} onClick={() => unfold(!isUnfolded)}>
          In a terminal…
        </button>
      )}
      {isUnfolded && <WithLinks text={`\n${inTerminal}`} />}
    </>
  );
}
