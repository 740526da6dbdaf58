import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Ago } from "../parts/Ago";
import type { Tone } from "../parts/basics";

/** One thing that a run has to tell a person. */
export function Call({
  tone,
  icon: Icon,
  title,
  since,
  children,
}: {
  tone: Tone;
  icon: LucideIcon;
  title: string;
  since?: string;
  children: ReactNode;
}) {
  return (
    <div className="call" data-tone={tone}>
      <div className="call-title">
        <Icon className="toned" />
        <b className="grow text">{title}</b>
        {since && <Ago when={since} />}
      </div>
      {children}
    </div>
  );
}
