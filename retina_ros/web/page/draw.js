// Drawing on the page's canvases.

const SECONDS = 10; // across a plot

// The camera's picture, with the retina, scan path and target, and any box that is being dragged.
export function drawScene(canvas, picture, view, drag) {
  const [width, height] = view?.size ?? [picture?.width ?? 4, picture?.height ?? 3];
  canvas.height = Math.round((canvas.width * height) / width); // which also clears it
  const pen = canvas.getContext("2d");
  if (picture) pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  if (!view) return;
  const scale = canvas.width / width;
  pen.setTransform(scale, 0, 0, scale, scale / 2, scale / 2);
  pen.lineJoin = "round";
  const stroke = (colour, thickness, trace) => {
    pen.beginPath();
    trace();
    for (const [style, extra] of [["#0007", 2], [colour, 0]]) {
      pen.strokeStyle = style;
      pen.lineWidth = ((thickness + extra) * width) / canvas.clientWidth;
      pen.stroke();
    }
  };
  stroke("#5cc8ff", 2, () => view.path.forEach(([x, y]) => pen.lineTo(x, y)));
  for (const radius of view.radii) {
    stroke("#fff", 1, () => pen.arc(...view.fixation, radius, 0, 2 * Math.PI));
  }
  if (view.target) {
    const [x, y, ...size] = view.target;
    const [w, h] = size.map((side) => side || 28 / scale);
    stroke("#53f07f", 3, () => pen.rect(x - w / 2, y - h / 2, w, h));
  }
  if (drag) stroke("#ffd84d", 3, () => pen.rect(...drag));
}

// Points are [seconds from now, value]. The line breaks where there were none.
export function drawPlot(canvas, points, unit, colour) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const most = Math.max(1, ...points.map(([, value]) => value));
  const decade = 10 ** Math.floor(Math.log10(most));
  const top = [1, 2, 5, 10].map((step) => step * decade).find((limit) => limit >= most);
  pen.beginPath();
  points.forEach(([time, value], index) => {
    const place = [width * (1 + time / SECONDS), height - 3 - ((height - 8) * value) / top];
    if (index && time - points[index - 1][0] < 0.5) pen.lineTo(...place);
    else pen.moveTo(...place);
  });
  pen.strokeStyle = colour;
  pen.lineWidth = 1.5;
  pen.stroke();
  pen.fillStyle = "#a3acb9";
  pen.font = "11px system-ui, sans-serif";
  pen.fillText(`0 to ${top}${unit}, over ${SECONDS} s`, 5, 13);
}
