import type { Box, Traits } from "./types";

/** Paints the heat map, and the rows over it in the colour `ink`. */
export function paint(
  canvas: HTMLCanvasElement,
  box: Box,
  ink: string,
  image: Traits["_image"],
  dots: DataView,
  weights: DataView,
): void {
  const context = canvas.getContext("2d");
  if (!context) return;
  const { left, top, width, height } = box;
  canvas.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);

  const { buffer, byteOffset, byteLength } = image.pixels;
  const pixels = new Uint8ClampedArray(buffer, byteOffset, byteLength).slice();
  const small = new OffscreenCanvas(image.width, image.height);
  small.getContext("2d")?.putImageData(new ImageData(pixels, image.width), 0, 0);
  context.imageSmoothingEnabled = image.smooth;
  context.drawImage(small, 0, 0, width, height);

  const count = dots.byteLength / 8;
  const radius = Math.min(2.4, Math.max(1.1, width / 12 / Math.sqrt(count)));
  context.fillStyle = ink;
  for (let i = 0; i < count; i++) {
    const weight = i < weights.byteLength ? weights.getUint8(i) / 255 : 0;
    const x = dots.getFloat32(8 * i, true) * width;
    const y = (1 - dots.getFloat32(8 * i + 4, true)) * height;
    context.globalAlpha = 0.25 + 0.6 * weight;
    context.beginPath();
    context.arc(x, y, radius * (1 + 0.25 * weight), 0, 2 * Math.PI);
    context.fill();
  }
}
