import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

// Agents write this text. HTML in it is shown as written, and an image is never fetched.
const COMPONENTS: Components = {
  a: ({ href, children }) =>
    href ? (
      <a href={href} target="_blank" rel="noreferrer noopener">
        {children}
      </a>
    ) : (
      children
    ),
  img: ({ alt, src }) => `![${alt}](${src})`,
};

export const Markdown = memo(({ children }: { children: string }) => (
  <div className="markdown">
    <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
      {children}
    </ReactMarkdown>
  </div>
));

const GIST_LENGTH = 300;

/** The beginning of such a text, for a place that holds one line. */
export const Gist = memo(({ text }: { text: string }) => (
  <ReactMarkdown allowedElements={["code"]} unwrapDisallowed>
    {text.slice(0, GIST_LENGTH)}
  </ReactMarkdown>
));
