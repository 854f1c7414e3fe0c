// The heat-kernel curves of a session's calls, against the band that honest work stays in.

function heatChart({ times, band_edge }, nodes, chosen) {
  const [width, height, left, right, top, bottom] = [380, 190, 40, 370, 8, 154];
  const calls = nodes.filter((node) => node.heat);
  const curves = [...new Map(calls.map((node) => [String(node.heat), node.heat])).values()];
  // Heat falls exponentially. As a rate, a curve is as easy to read at the short times as at the long ones.
  const rate = (heat, at) => -Math.log(heat) / times[at];
  const highest = curves.reduce((most, curve) => Math.max(most, ...curve.map(rate)), Math.max(...band_edge.map(rate)));
  const step = Math.ceil(highest / 4);
  const levels = [...Array(Math.floor(highest / step) + 2).keys()].map((n) => n * step);
  const x = (at) => left + ((right - left) * at) / (times.length - 1);
  const y = (level) => (bottom - ((bottom - top) * level) / levels.at(-1)).toFixed(1);
  const trace = (curve) => `M${curve.map((heat, at) => `${x(at).toFixed(1)} ${y(rate(heat, at))}`).join("L")}`;

  const shown = chosen.role === "call" && chosen;
  const caption = heatCaption(chosen);
  return [
    svg("svg", { class: "heat", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption },
      levels.map((level) => [
        svg("path", { class: "grid", d: `M${left} ${y(level)}H${right}` }),
        svg("text", { class: "quiet", x: left - 6, y: y(level), dy: 4, "text-anchor": "end" }, level),
      ]),
      times.map((time, at) => svg("text", { class: "quiet", x: x(at), y: bottom + 15, "text-anchor": "middle" }, time < 1 ? `1/${1 / time}` : time)),
      svg("text", { class: "quiet", x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, "diffusion time"),
      svg("text", { class: "quiet", transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, "rate of heat loss"),
      svg("path", { class: "band", d: `${trace(band_edge)}V${bottom}H${left}z` }),
      svg("path", { class: "curve", d: curves.map(trace).join("") }),
      svg("text", { class: "band-name", x: left + 6, y: y(rate(band_edge[0], 0)), dy: 16 }, "common shapes"),
      shown && svg("path", { class: `curve chosen ${shown.anomaly_score > 1 ? "high" : ""}`, d: trace(shown.heat ?? times.map(() => 1)) })),
    html("p", { class: "quiet" }, caption),
  ];
}

// A common shape is no sign of safety, so no caption may sound like one.
function heatCaption(node) {
  if (node.role !== "call") return "Choose a call to see its curve.";
  const score = `anomaly score ${(node.anomaly_score ?? 0).toFixed(2)}, threshold 1`;
  return node.anomaly_score > 1
    ? `The data flow around this call has an unusual shape: ${score}.`
    : `The shape alone does not single this call out: ${score}. Many attacks have a common shape.`;
}
