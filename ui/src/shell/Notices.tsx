import { Indicator, Menu } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Bell } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link } from "react-router";
import { api, body, cache, tell } from "../api/client";
import { Ago } from "../parts/Ago";
import { IconButton } from "../parts/basics";
import { Gist } from "../parts/Markdown";
import { inShort } from "../parts/wording";

/** A notice begins with its cause, and one about a run ends with the run's id and task. */
function taskAndCause(body: string) {
  const task = /^Run \w+: (.*)$/m.exec(body)?.[1];
  return [task, inShort(body)].filter(Boolean).join(" · ");
}

export function Notices() {
  const { data: feed } = useQuery({ queryKey: ["notices"], queryFn: () => body(api.GET("/api/notifications")) });
  const reading = useMutation({
    mutationFn: (upTo: number) => body(api.POST("/api/notifications/read", { body: { upTo } })),
    onSuccess: (read) => cache.setQueryData(["notices"], read),
  });
  const unread = feed?.filter((notice) => !notice.read) ?? [];

  const announced = useRef<number>(null);
  useEffect(() => {
    if (!feed) return;
    const fresh = feed.filter(({ id }) => id > (announced.current ?? Number.POSITIVE_INFINITY));
    // The list, the inbox and the run itself already show it.
    for (const { title, url } of fresh) if (!["/runs", "/inbox", url].includes(location.pathname)) tell(title);
    announced.current = feed[0]?.id ?? 0;
  }, [feed]);

  return (
    <Menu width="min(380px, 94vw)" onClose={() => unread[0] && reading.mutate(unread[0].id)}>
      <Indicator disabled={!unread.length} size={7} offset={6} zIndex={1} display="flex">
        <Menu.Target>
          <IconButton label={unread.length ? `Notifications, ${unread.length} unread` : "Notifications"} icon={Bell} />
        </Menu.Target>
      </Indicator>
      <Menu.Dropdown mah="70dvh" style={{ overflow: "auto" }}>
        {feed?.map((notice) => (
          <Menu.Item key={notice.id} component={Link} to={notice.url} styles={{ itemLabel: { minWidth: 0 } }}>
            <div className="row">
              {!notice.read && <span className="dot" data-tone="accent" />}
              <span className="grow clip">{notice.title}</span>
              <Ago when={notice.at} />
            </div>
            <div className="muted clip">
              <Gist text={taskAndCause(notice.body)} />
            </div>
            {notice.failures.map((failure) => (
              <div key={failure} className="toned text" data-tone="bad">
                {failure}
              </div>
            ))}
          </Menu.Item>
        ))}
        <Menu.Item component={Link} to="/settings/devices" c="dimmed">
          {feed?.length ? "" : "Nothing yet. "}Get notified on your phone…
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
