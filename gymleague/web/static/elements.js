// Builds the page's elements. Text is appended as text, never parsed.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Sentences wrap, but a board drawn in characters must not.
export const preformatted = (text) => make("pre", { className: /[a-z]{3}:? [a-z]{2}/i.test(text) ? "prose" : "" }, text);
