// A photo from the API, as a link that opens the viewer.
import { element } from "./dom.js";
import { address } from "./server.js";

export function thumbnailLink({ id, name }) {
  const src = address(`api/v1/photos/${id}/thumbnail`, {
    v: document.documentElement.dataset.mark,
  });
  const image = element("img", { loading: "lazy", src, alt: name });
  const link = element("a", { href: address(`photos/${id}`) }, image);
  link.dataset.view = id;
  return link;
}
