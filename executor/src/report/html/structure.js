
// The picture of a structure, with the reference laid over it.

const ELEMENT_COLOURS = {
  H: "#f4f4f4", D: "#f4f4f4", B: "#f2a9a0", C: "#9aa1ab", N: "#5b84f0", O: "#f0604f", F: "#9fdc6a", Si: "#e0b98a",
  P: "#f5963c", S: "#ecd33f", Cl: "#4cc757", Br: "#b5603c", I: "#a05ac0",
};
const OTHER_ELEMENT = "#58b7b0";
// An ellipsoid of this many deviations holds the atom half of the time.
const HALF_THE_TIME = 1.5382;
const MOST_LABELS = 40;

// Its three half axes in Å. `null` if its U describes no ellipsoid.
function halfAxes({ u, element }) {
  const sphere = (radius) => rotation(0, 1, 0).map((axis) => times(axis, radius));
  if (u.length === 0) return sphere(0.2);
  if (u.length === 1) return u[0] < 0 ? null : sphere(element === "H" ? 0.12 : Math.max(HALF_THE_TIME * Math.sqrt(u[0]), 0.08));
  const axes = principalAxes([[u[0], u[3], u[4]], [u[3], u[1], u[5]], [u[4], u[5], u[2]]]);
  return axes[2].value <= 0 ? null : axes.map(({ axis, value }) => times(axis, Math.min(HALF_THE_TIME * Math.sqrt(value), 3)));
}

// Looks down on the plane that fits the atoms best, a little from the side.
function firstView(points) {
  const scatter = [0, 1, 2].map((i) => [0, 1, 2].map((j) => points.reduce((sum, point) => sum + point[i] * point[j], 0)));
  const [x, y] = principalAxes(scatter).map(({ axis }) => axis);
  return product(product(rotation(1, 2, 0.25), rotation(0, 2, 0.15)), [x, y, cross(x, y)]);
}

// Adds the outline of an ellipsoid whose half axes are given on the screen.
function outline(pen, [x, y], axes) {
  const [xx, yy, xy] = [[0, 0], [1, 1], [0, 1]].map(([i, j]) => axes.reduce((sum, axis) => sum + axis[i] * axis[j], 0));
  const [middle, spread] = [(xx + yy) / 2, Math.hypot((xx - yy) / 2, xy)];
  pen.ellipse(x, y, Math.sqrt(middle + spread), Math.sqrt(Math.max(middle - spread, 0)), Math.atan2(2 * xy, xx - yy) / 2, 0, 2 * Math.PI);
}

// Adds the visible halves of its three principal ellipses.
function principalEllipses(pen, [x, y], axes) {
  for (const [one, other] of [[axes[0], axes[1]], [axes[0], axes[2]], [axes[1], axes[2]]]) {
    // The surface faces the viewer where the normal does, and that goes as an axis over its square.
    const nearest = Math.atan2(other[2] / dot(other, other), one[2] / dot(one, one));
    for (let step = 0; step <= 12; step++) {
      const angle = nearest + Math.PI * (step / 12 - 0.5);
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      pen[step ? "lineTo" : "moveTo"](x + one[0] * cos + other[0] * sin, y + one[1] * cos + other[1] * sin);
    }
  }
}

class StructurePicture {
  constructor(canvas, { output, reference }) {
    const prepared = (model) => ({ bonds: model.bonds, atoms: model.atoms.map((atom) => ({ ...atom, axes: halfAxes(atom) })) });
    [this.canvas, this.output, this.reference] = [canvas, prepared(output), prepared(reference ?? { atoms: [], bonds: [] })];
    const atoms = [...this.output.atoms, ...this.reference.atoms];
    this.middle = mean(atoms.map((atom) => atom.position));
    this.fault = atoms.find((atom) => atom.is_at_fault)?.position ?? this.middle;
    this.points = atoms.map((atom) => minus(atom.position, this.middle));
    [this.showsReference, this.labelsAll] = [true, false];
    this.reset();
  }

  reset() {
    [this.view, this.zoom] = [firstView(this.points), 1];
    const seen = this.points.map((point) => apply(this.view, point));
    this.reach = [0, 1].map((axis) => seen.reduce((most, point) => Math.max(most, Math.abs(point[axis])), 1.5) + 1);
  }

  turn(right, down) {
    this.view = product(product(rotation(0, 2, right), rotation(1, 2, -down)), this.view);
  }

  magnify(factor) {
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.5), 20);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const style = getComputedStyle(this.canvas);
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    this.pen = Object.assign(this.canvas.getContext("2d"), { lineCap: "round", lineJoin: "round" });
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.perAngstrom = (this.zoom * Math.min(width / this.reach[0], height / this.reach[1])) / 2;
    // Magnifying closes in on the first atom at fault.
    const centre = minus(this.middle, times(minus(this.middle, this.fault), Math.min(Math.max(this.zoom - 1, 0), 1)));
    const onScreen = (vector) => apply(this.view, vector).map((value, i) => value * this.perAngstrom * (i === 1 ? -1 : 1));
    for (const atom of [...this.output.atoms, ...this.reference.atoms]) {
      atom.at = minus(onScreen(minus(atom.position, centre)), [-width / 2, -height / 2, 0]);
      atom.shape = atom.axes?.map(onScreen);
      atom.radius = atom.shape ? Math.max(...atom.shape.map(length)) : 0.2 * this.perAngstrom;
    }
    const { atoms, bonds } = this.output;
    const parts = [
      ...atoms.map((atom) => [atom.at[2], () => this.drawAtom(atom)]),
      ...bonds.map(([i, j]) => [Math.min(atoms[i].at[2], atoms[j].at[2]) - 0.01, () => this.drawBond(atoms[i], atoms[j])]),
    ];
    parts.sort(([a], [b]) => a - b).forEach(([, drawPart]) => drawPart());
    if (this.showsReference) this.drawReference();
    this.drawMarks();
  }

  stroke(colour, width, trace, dashes = []) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width }).beginPath();
    this.pen.setLineDash(dashes);
    trace(this.pen);
    this.pen.stroke();
  }

  drawBond(one, other) {
    const isPartial = Math.min(one.occupancy, other.occupancy) < 0.5;
    const width = Math.min(Math.max(0.08 * this.perAngstrom, 1.2), 6);
    const trace = (pen) => (pen.moveTo(one.at[0], one.at[1]), pen.lineTo(other.at[0], other.at[1]));
    this.stroke(this.colour("bond"), isPartial ? width / 2 : width, trace, isPartial ? [width, 1.5 * width] : []);
  }

  drawAtom({ at, shape, radius, element, occupancy, u }) {
    const pen = this.pen;
    this.stroke(this.colour("text"), 1.6, () => (shape ? outline(pen, at, shape) : pen.rect(at[0] - radius, at[1] - radius, 2 * radius, 2 * radius)));
    for (const [colour, alpha] of [[this.colour("sunken"), 1], [ELEMENT_COLOURS[element] ?? OTHER_ELEMENT, occupancy < 0.99 ? 0.45 : 1]]) {
      Object.assign(pen, { fillStyle: colour, globalAlpha: alpha }).fill();
    }
    pen.globalAlpha = 1;
    if (shape && u.length === 6 && radius > 3) this.stroke("#1b2230", 0.7, () => principalEllipses(pen, at, shape));
  }

  drawReference() {
    const [{ atoms, bonds }, colour] = [this.reference, this.colour("accent")];
    this.stroke(colour, 1, (pen) => bonds.forEach(([i, j]) => (pen.moveTo(atoms[i].at[0], atoms[i].at[1]), pen.lineTo(atoms[j].at[0], atoms[j].at[1]))));
    for (const { at, shape } of atoms.filter((atom) => atom.is_at_fault && atom.shape)) {
      this.stroke(colour, 2, (pen) => outline(pen, at, shape), [4, 3]);
    }
  }

  drawMarks() {
    const [pen, present] = [this.pen, new Set(this.output.atoms.map((atom) => atom.label))];
    const lost = this.reference.atoms.filter((atom) => this.showsReference && atom.is_at_fault && !present.has(atom.label));
    const faulty = [...this.output.atoms.filter((atom) => atom.is_at_fault), ...lost];
    for (const { at, radius } of faulty) this.stroke(this.colour("failed"), 2, () => pen.arc(at[0], at[1], radius + 4, 0, 2 * Math.PI));
    // Of an atom and its mates, only the first is labelled, and no label covers another.
    const named = [...groupBy([...faulty, ...(this.labelsAll ? this.output.atoms : [])], (atom) => atom.label).values()].map(([first]) => first);
    const taken = [];
    Object.assign(pen, { font: "600 12px system-ui, sans-serif", strokeStyle: this.colour("sunken"), lineWidth: 4 });
    for (const { at, radius, label, is_at_fault } of named.slice(0, this.labelsAll ? undefined : MOST_LABELS)) {
      const [text, gap] = [visible(label), 0.7 * radius + 5];
      const width = pen.measureText(text).width;
      const corners = [[gap, -gap], [gap, gap + 9], [-gap - width, -gap], [-gap - width, gap + 9]].map(([x, y]) => [at[0] + x, at[1] + y]);
      const free = corners.find(([x, y]) => taken.every((other) => Math.abs(other.y - y) > 12 || x > other.x + other.width || other.x > x + width));
      if (!free) continue;
      taken.push({ x: free[0], y: free[1], width });
      pen.fillStyle = this.colour(is_at_fault ? "failed" : "text");
      pen.strokeText(text, ...free);
      pen.fillText(text, ...free);
    }
  }
}

function structureFigure(scene) {
  const faulty = [...new Set([scene.output, scene.reference].flatMap((model) => model?.atoms ?? []).filter((atom) => atom.is_at_fault).map((atom) => atom.label))];
  const named = faulty.length ? `At fault: ${faulty.slice(0, MOST_LABELS).join(", ")}${faulty.length > MOST_LABELS ? " and more" : ""}.` : "No one atom is at fault.";
  const canvas = html("canvas", { tabindex: 0, role: "img", "aria-label": `The structure. ${named} The arrow keys turn it.` });
  const picture = new StructurePicture(canvas, scene);
  const drawn = (change) => (event) => (change(event), picture.draw());
  const keys = {
    ArrowLeft: () => picture.turn(-0.15, 0), ArrowRight: () => picture.turn(0.15, 0), ArrowUp: () => picture.turn(0, -0.15), ArrowDown: () => picture.turn(0, 0.15),
    "+": () => picture.magnify(1.3), "=": () => picture.magnify(1.3), "-": () => picture.magnify(1 / 1.3), 0: () => picture.reset(),
  };
  canvas.onkeydown = (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    drawn(keys[event.key])();
  };
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && drawn(() => picture.turn(event.movementX / 100, event.movementY / 100))();
  new ResizeObserver(() => picture.draw()).observe(canvas);
  const option = (text, key) => {
    const box = html("input", { type: "checkbox", onchange: drawn(() => (picture[key] = box.checked)) });
    return html("label", {}, Object.assign(box, { checked: picture[key] }), ` ${text}`);
  };
  const controls = [["Closer", "+"], ["Further", "-"], ["Reset", 0]].map(([text, key]) => button({ onclick: drawn(keys[key]) }, text));
  const legend = [
    `${named} Ellipsoids are at 50%, and a square is an atom that has none.`,
    scene.reference && " The thin blue frame and the dashed outlines are the reference.",
    " Drag it or use the arrow keys to turn it.",
  ];
  const options = [option("All labels", "labelsAll"), scene.reference && option("Reference", "showsReference")];
  return html("figure", {}, canvas, html("div", { class: "tools" }, controls, options), html("figcaption", { class: "muted" }, legend));
}
