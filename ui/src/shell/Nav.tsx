import { Menu } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { NavLink, useLocation } from "react-router";
import { Pill } from "../parts/basics";

type Section = { to: string; label: string; icon: LucideIcon };

/** What a narrow window has room for. The other sections are in a menu. */
const ALWAYS_SHOWN = ["/runs", "/inbox", "/teams", "/board"];

export function Nav({ sections, waiting }: { sections: Section[]; waiting: number }) {
  const isNarrow = useMediaQuery("(width <= 1240px)", false, { getInitialValueInEffect: false });
  const { pathname } = useLocation();
  const folded = sections.filter(({ to }) => isNarrow && !ALWAYS_SHOWN.includes(to));
  return (
    <nav className="nav" aria-label="Sections">
      {sections
        .filter((section) => !folded.includes(section))
        .map(({ to, label, icon: Icon }) => (
          <NavLink key={to} to={to}>
            <Icon />
            {label}
            {to === "/inbox" && waiting > 0 && <Pill tone="warn">{waiting}</Pill>}
          </NavLink>
        ))}
      {folded.length > 0 && (
        <Menu width={190}>
          <Menu.Target>
            <button
              type="button"
              aria-label="More sections"
              aria-current={folded.some(({ to }) => pathname.startsWith(to)) || undefined}
            >
              <Ellipsis />
              More
            </button>
          </Menu.Target>
          <Menu.Dropdown>
            {folded.map(({ to, label, icon: Icon }) => (
              <Menu.Item key={to} py={9} component={NavLink} to={to} leftSection={<Icon />}>
                {label}
              </Menu.Item>
            ))}
          </Menu.Dropdown>
        </Menu>
      )}
    </nav>
  );
}
