import { Composer } from "../../parts/Composer";
import type { Bound } from "../../parts/fields";
import { Frame, useError } from "../../parts/fields/Frame";

/** Text for an agent or a person to read. */
export function ProseField(props: Bound<string> & { label: string; placeholder: string }) {
  const { label, placeholder, value, onChange } = props;
  return (
    <Frame field={{ ...props, inherited: undefined }} kind="text">
      <Composer
        {...{ label, placeholder }}
        error={useError(props)}
        value={value ?? ""}
        onChange={(text) => onChange(text || undefined)}
      />
    </Frame>
  );
}
