import { Tabs } from "@mantine/core";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";

/** Tabs that are part of the address. */
export function Sections({
  base,
  names,
  current,
  children,
}: {
  base: string;
  names: Record<string, string>;
  current: string;
  children: ReactNode;
}) {
  const navigate = useNavigate();
  return (
    <Tabs value={current} onChange={(name) => navigate(`${base}/${name}`)}>
      <Tabs.List className="sections">
        {Object.entries(names).map(([name, label]) => (
          <Tabs.Tab key={name} value={name}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value={current} pt="sm">
        {children}
      </Tabs.Panel>
    </Tabs>
  );
}
