// Shows pushed notices, and says so when the machine is unreachable. It caches no data.
const OFFLINE = "/offline.html";

self.addEventListener("install", (event) => {
  self.skipWaiting();
  event.waitUntil(caches.open("offline").then((cache) => cache.add(OFFLINE)));
});

self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate") return;
  // A proxy in front of a stopped service answers in its place.
  const reached = (response) => ([502, 504].includes(response.status) ? caches.match(OFFLINE) : response);
  event.respondWith(fetch(event.request).then(reached, () => caches.match(OFFLINE)));
});

self.addEventListener("push", (event) => {
  const { id, title, body, url } = event.data.json();
  event.waitUntil(self.registration.showNotification(title, { body, tag: String(id), icon: "/icon.png", data: url }));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(self.clients.openWindow(event.notification.data));
});
