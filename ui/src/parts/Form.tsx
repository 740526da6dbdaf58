import { Button, Group, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Problem } from "./basics";
import { pointAtMistake } from "./fields";

type Props = {
  verb: string;
  send: () => Promise<unknown>;
  onDone?: () => void;
  disabled?: boolean;
  destructive?: boolean;
  /** The button has the dialog's focus, so that Enter confirms. */
  focused?: boolean;
  beside?: ReactNode;
  children?: ReactNode;
};

/** Fields and the button that sends them. A refusal is shown in place, and what was typed stays. */
export function Form({ verb, send, onDone, disabled, destructive, focused, beside, children }: Props) {
  const sending = useMutation({ mutationFn: send, onSuccess: () => onDone?.(), meta: { showsItsError: true } });
  return (
    <form
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        if (!pointAtMistake(event.currentTarget) && !disabled && !sending.isPending) sending.mutate();
      }}
    >
      <Stack gap="sm">
        {children}
        <Problem error={sending.error} />
        <Group gap="xs" justify="end">
          {beside}
          <Button
            type="submit"
            data-autofocus={focused || undefined}
            color={destructive ? "red.9" : undefined}
            loading={sending.isPending}
            disabled={disabled}
          >
            {verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
