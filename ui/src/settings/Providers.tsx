import { useProviders } from "../api/project";
import { Loaded, Pill } from "../parts/basics";
import { Markdown } from "../parts/Markdown";

export function Providers() {
  return (
    <Loaded query={useProviders()}>
      {(providers) => (
        <ul className="box list settings">
          {providers.map(({ name, title, installed, installHint, default: usual }) => (
            <li key={name}>
              <div className="row wrap">
                <b>{title}</b>
                <code className="muted grow">{name}</code>
                {usual && <Pill tone="accent">Default</Pill>}
                <Pill tone={installed ? "good" : "muted"}>{installed ? "Installed" : "Not installed"}</Pill>
              </div>
              {!installed && (
                <div className="muted">
                  <Markdown>{installHint}</Markdown>
                </div>
              )}
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}
