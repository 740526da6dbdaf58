// A cron line, read back in words and as its next times.
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import cronstrue from "cronstrue";
import { api, body, Refusal } from "../api/client";
import { Columns, TextField } from "../parts/fields";

export const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
// Browsers leave UTC out of their list.
const ZONES = [...new Set(["UTC", LOCAL_ZONE, ...Intl.supportedValuesOf("timeZone")])];
const EXAMPLES = ["0 3 * * mon-fri", "0 9 * * mon", "@hourly", "@daily", "@weekly"];
const TYPING_MS = 250;

export function inWords(cron: string) {
  try {
    return cronstrue.toString(cron, { use24HourTimeFormat: true, verbose: !cron.startsWith("@") });
  } catch {
    return undefined;
  }
}

function clockIn(timeZone: string) {
  const style = {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  } as const;
  try {
    return new Intl.DateTimeFormat("en-GB", { ...style, timeZone });
  } catch {
    return new Intl.DateTimeFormat("en-GB", { ...style, timeZoneName: "short" }); // a zone that only the machine knows
  }
}

export function NextTimes({ times, timezone }: { times: string[]; timezone: string }) {
  const clock = clockIn(timezone);
  return (
    times.length > 0 && (
      <div className="row wrap muted">
        Next
        {times.map((time) => (
          <time className="next-time" key={time} dateTime={time} title={`Here: ${new Date(time).toLocaleString()}`}>
            {clock.format(new Date(time)).replace(`${new Date().getFullYear()}, `, "")}
          </time>
        ))}
      </div>
    )
  );
}

type Schedule = { cron: string; timezone: string };

/** The times come from the service, which is what will keep them. */
export function ScheduleFields({ value, onChange }: { value: Schedule; onChange: (part: Partial<Schedule>) => void }) {
  const [cron] = useDebouncedValue(value.cron, TYPING_MS);
  const [timezone] = useDebouncedValue(value.timezone, TYPING_MS);
  const next = useQuery({
    queryKey: ["schedule", cron, timezone],
    queryFn: async () => ({
      cron,
      timezone,
      times: await body(api.GET("/api/schedule", { params: { query: { cron, timezone } } })),
    }),
    placeholderData: keepPreviousData,
  });
  const fault = next.error instanceof Refusal ? next.error.message : undefined;
  const isZoneAtFault = fault?.includes("time zone");
  return (
    <div className="schedule">
      <Columns>
        <TextField
          required
          code
          label="Schedule"
          description="Minute, hour, day, month, weekday."
          suggestions={EXAMPLES}
          value={value.cron}
          error={!isZoneAtFault && fault}
          onChange={(typed) => onChange({ cron: typed })}
        />
        <TextField
          required
          label="Time zone"
          description="Its changes of the clock are followed."
          suggestions={ZONES}
          value={value.timezone}
          error={isZoneAtFault && fault}
          onChange={(typed) => onChange({ timezone: typed })}
        />
      </Columns>
      {next.data && !fault && (
        <div className="schedule-preview" role="status">
          <b>{inWords(next.data.cron)}</b>
          <NextTimes {...next.data} />
        </div>
      )}
    </div>
  );
}
