// A camera whose eyes follow the dot that is really on the page, 100 ms late.
// `FACE` holds a picture of a face, and its eyes looking at each point of a grid over the page.
/* global FACE */

window.testCamera = { covered: false, follows: true, opened: 0, stream: null };

if (navigator.mediaDevices) {
  const LAG_MS = 100;
  const decode = (base64) =>
    createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));

  // The middle of what has the colour of the fixation dot and of the target's ring.
  const copy = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  window.testCamera.findDot = () => {
    const dots = document.querySelector("#stage:not([hidden]) #dots");
    if (!dots) return null;
    const [width, height] = [dots.width >> 2, dots.height >> 2];
    if (copy.canvas.width !== width || copy.canvas.height !== height) Object.assign(copy.canvas, { width, height });
    copy.imageSmoothingEnabled = false;
    copy.drawImage(dots, 0, 0, width, height);
    copy.fillStyle = document.body.style.getPropertyValue("--mark");
    copy.fillRect(0, 0, 1, 1);
    const pixels = new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);
    const [xs, ys] = [[], []];
    for (let at = 0; (at = pixels.indexOf(pixels[0], at + 1)) > 0; ) {
      xs.push(at % width);
      ys.push(Math.floor(at / width));
    }
    const middle = (values) => (Math.min(...values) + Math.max(...values) + 1) / 2;
    return xs.length ? [middle(xs) / width, middle(ys) / height] : null;
  };

  const wanted = () => {
    if (/[←→]/.test(document.querySelector("#stage .cue")?.textContent ?? "")) return null;
    return (window.testCamera.follows && window.testCamera.findDot()) || [0.5, 0.5];
  };

  const drawEyes = (context, eyes, gaze) => {
    const [left, top, width, height] = FACE.box;
    const tile = (index) => context.drawImage(eyes, 0, index * height, width, height, left, top, width, height);
    if (!gaze) return tile(FACE.side ** 2);
    const [x, y] = gaze.map((share) => Math.min(Math.max(share, 0), 0.9999) * (FACE.side - 1));
    let total = 0;
    for (const [column, row] of [[0, 0], [1, 0], [0, 1], [1, 1]]) {
      const weight = Math.abs(1 - column - (x % 1)) * Math.abs(1 - row - (y % 1));
      total += weight;
      context.globalAlpha = total ? weight / total : 0;
      tile((Math.floor(y) + row) * FACE.side + Math.floor(x) + column);
    }
    context.globalAlpha = 1;
  };

  MediaDevices.prototype.enumerateDevices = async () => [{ kind: "videoinput" }];
  MediaDevices.prototype.getUserMedia = async () => {
    const [face, eyes] = await Promise.all([decode(FACE.picture), decode(FACE.eyes)]);
    const canvas = Object.assign(document.createElement("canvas"), { width: face.width, height: face.height });
    const context = canvas.getContext("2d", { alpha: false });
    const stream = canvas.captureStream();
    const seen = [];
    const timer = setInterval(() => {
      if (!stream.active) return clearInterval(timer);
      seen.push({ timeMs: performance.now(), gaze: wanted() });
      while (seen.length > 1 && seen[1].timeMs <= performance.now() - LAG_MS + 16) seen.shift();
      if (window.testCamera.covered) return context.fillRect(0, 0, face.width, face.height);
      context.drawImage(face, 0, 0);
      drawEyes(context, eyes, seen[0].gaze);
    }, 33);
    window.testCamera.opened += 1;
    return (window.testCamera.stream = stream);
  };
}
