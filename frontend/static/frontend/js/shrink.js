import { element } from "./dom.js";

/** An upright JPEG with no metadata, at most `side` pixels long. Null if this browser can't read the file. */
export async function shrink(file, side) {
  const picture = await createImageBitmap(file).catch(() => null);
  if (!picture) return null;
  const scale = Math.min(1, side / Math.max(picture.width, picture.height));
  const [width, height] = [picture.width, picture.height].map((length) => Math.ceil(length * scale - 1e-6));
  const canvas = element("canvas", { width, height });
  const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high", fillStyle: "#fff" });
  context.fillRect(0, 0, width, height);
  context.drawImage(picture, 0, 0, width, height);
  picture.close();
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.88));
}
