// Runs under the headings of their groups. Only the rows in sight are drawn.
import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { useOnPhone } from "../../parts/phone";
import { GROUPS, type Group, type Placed } from "./groups";

type Heading = { group: Group; count: number };
type Props = {
  rows: Placed[];
  cursor?: string;
  onPointer: (isOver: boolean) => void;
  children: (row: Placed) => ReactNode;
  footer?: ReactNode;
};

const HEIGHTS = { heading: 28, desk: 30, phone: 56 };

function GroupHeading({ group, count }: Heading) {
  const { title, icon: Icon, tone } = GROUPS[group];
  return (
    <h2 className="row run-group" data-tone={tone}>
      <Icon className="toned" />
      {title} <span className="muted">{count}</span>
    </h2>
  );
}

export function RunList({ rows, cursor, onPointer, children, footer }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const rowHeight = useOnPhone() ? HEIGHTS.phone : HEIGHTS.desk;
  const lines = [...Map.groupBy(rows, ({ group }) => group)].flatMap(([group, own]): (Heading | Placed)[] => [
    { group, count: own.filter(({ hasLeft }) => !hasLeft).length },
    ...own,
  ]);
  const keys = lines.map((line) => ("run" in line ? line.run.id : line.group));
  const atCursor = keys.indexOf(cursor ?? "");
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => keys[index] ?? index,
    estimateSize: (index) => (lines[index] && "run" in lines[index] ? rowHeight : HEIGHTS.heading),
    // The row at the cursor has the focus, so it stays when it is out of sight.
    rangeExtractor: (range) =>
      [...new Set(defaultRangeExtractor(range).concat(atCursor < 0 ? [] : atCursor))].sort((a, b) => a - b),
    overscan: 10,
    scrollPaddingStart: HEIGHTS.heading,
    scrollPaddingEnd: 2 * rowHeight,
  });
  const showCursor = useEffectEvent(() => {
    if (atCursor >= 0 && !scroller.current?.querySelector("[data-cursor]:hover")) list.scrollToIndex(atCursor);
  });
  useEffect(() => {
    if (cursor) showCursor();
  }, [cursor]);

  return (
    <div className="run-list" ref={scroller}>
      <div
        style={{ height: list.getTotalSize(), position: "relative" }}
        onPointerMove={() => onPointer(true)}
        onPointerLeave={() => onPointer(false)}
      >
        {list.getVirtualItems().map(({ index, key, start, size }) => {
          const line = lines[index] as Heading | Placed;
          return (
            <div key={key} className="virtual-row" style={{ top: start, height: size }}>
              {"run" in line ? children(line) : <GroupHeading {...line} />}
            </div>
          );
        })}
      </div>
      {footer}
    </div>
  );
}
