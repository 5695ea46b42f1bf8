
// Vectors of three numbers, and matrices as three rows.

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const minus = (a, b) => a.map((value, i) => value - b[i]);
const times = (a, factor) => a.map((value) => value * factor);
const length = (a) => Math.hypot(...a);
const apply = (matrix, a) => matrix.map((row) => dot(row, a));
const transposed = (matrix) => matrix.map((_, i) => matrix.map((row) => row[i]));
const product = (one, other) => one.map((row) => apply(transposed(other), row));
const mean = (points) => [0, 1, 2].map((i) => points.reduce((sum, point) => sum + point[i], 0) / points.length);

// Turns by an angle in the plane of two axes.
function rotation(p, q, angle) {
  const matrix = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
  matrix[p][p] = matrix[q][q] = Math.cos(angle);
  [matrix[p][q], matrix[q][p]] = [Math.sin(angle), -Math.sin(angle)];
  return matrix;
}

// Of a symmetric matrix, by Jacobi's method. The largest value comes first.
function principalAxes(matrix) {
  let axes = rotation(0, 1, 0);
  for (let sweep = 0; sweep < 5; sweep++) {
    for (const [p, q] of [[0, 1], [0, 2], [1, 2]]) {
      const turn = rotation(p, q, Math.atan2(2 * matrix[p][q], matrix[p][p] - matrix[q][q]) / 2);
      [matrix, axes] = [product(product(turn, matrix), transposed(turn)), product(turn, axes)];
    }
  }
  return axes.map((axis, i) => ({ axis, value: matrix[i][i] })).sort((a, b) => b.value - a.value);
}
