// How a tag stands in each kind of input. `splits` gives the ways to cut the text into what
// stays and the start of a tag, best first. `write` gives the text for a tag, except in a query.

export const KINDS = {
  tag: { splits: (text) => [["", text]], write: (name) => name },
  list: {
    splits: (text) => [
      text
        .match(/^(.*,\s*)?(.*)$/)
        .slice(1)
        .map((part) => part ?? ""),
    ],
    write: (name) => `${/[,"]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name}, `,
  },
  query: { splits: splitQuery },
};

export function quote(name) {
  const plain = /^[\p{L}\p{N}]+$/u.test(name) && !/^(or|and|not)$/i.test(name);
  return plain ? name : `"${name.replace(/["\\]/g, "\\$&")}"`;
}

function splitQuery(text) {
  const quotes = [...text.matchAll(/"/g)];
  if (quotes.length % 2) {
    const opening = quotes.at(-1).index;
    return [[text.slice(0, opening), text.slice(opening + 1)]];
  }
  // The tag may have begun a few words back, as in "dog new yo".
  const starts = [...text.matchAll(/(?<=^-?|[\s(]-?)[^\s()-]/g)].slice(-3);
  const splits = starts.map(({ index }) => [text.slice(0, index), text.slice(index)]);
  return splits.filter(([, prefix]) => !/[():"]|\s-|\b(OR|AND|NOT)\b/.test(prefix));
}
