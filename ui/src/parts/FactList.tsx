import { Fragment, type ReactNode } from "react";

/** Names with their values. A fact without a value is left out. */
export function FactList({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <Fragment key={name}>
              <dt className="muted">{name}</dt>
              <dd className="text">{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
