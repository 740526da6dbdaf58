"""REST, WebSockets, MCP tools and login. This layer only translates."""
