import { useForceUpdate, useInterval } from "@mantine/hooks";
import { ago } from "./format";

export function Ago({ when }: { when: string }) {
  useInterval(useForceUpdate(), 30_000, { autoInvoke: true });
  return (
    <time className="muted fixed" dateTime={when} title={new Date(when).toLocaleString()}>
      {ago(when)}
    </time>
  );
}
