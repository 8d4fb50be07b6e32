// Plays two scripts on xterm.js and says how the terminals differ. One JSON request and answer per line.
// A script is a list of outputs (strings) and resizes ([cols, rows]).
const { createRequire } = require("node:module");
const { createInterface } = require("node:readline");

const requireLibrary = createRequire(`${__dirname}/../../static/`);
const { Terminal } = requireLibrary("@xterm/headless");
const { Unicode11Addon } = requireLibrary("@xterm/addon-unicode11");

const COLOR_MODE = 0x3000000;
const RGB = 0x3000000;
const HAS_EXTENDED = 0x10000000;
// What SGR 59 leaves in xterm.js in place of "no underline colour".
const UNSET_UNDERLINE_COLOR = 0x3ffffff;

function play({ cols, rows, scrollback }, script) {
  const terminal = new Terminal({ cols, rows, scrollback, allowProposedApi: true, logLevel: "off" });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  // Cells keep their link when xterm.js forgets its address, which it does when lines near it are erased.
  terminal._core._oscLinkService._removeMarkerFromLink = () => {};
  for (const step of script) {
    if (typeof step === "string") terminal._core.writeSync(step);
    else terminal.resize(...step);
  }
  return terminal;
}

/** A palette colour keeps leftover bits of an earlier RGB one. */
const color = (word) => word & ((word & COLOR_MODE) === RGB ? 0x3ffffff : 0x30000ff);
const flags = (word) => (word >>> 26).toString(2);

function look(core, { fg, bg, extended }) {
  const words = [color(fg), flags(fg), color(bg), flags(bg & ~HAS_EXTENDED)];
  if (bg & HAS_EXTENDED) {
    const { underlineStyle, underlineColor, urlId } = extended;
    words.push(underlineStyle, underlineColor === UNSET_UNDERLINE_COLOR ? 0 : color(underlineColor));
    words.push(core._oscLinkService.getLinkData(urlId)?.uri);
  }
  return words.join();
}

function describeRow(terminal, line) {
  const cell = terminal.buffer.active.getNullCell();
  let description = "";
  let current = "0,0,0,0";
  for (let x = 0; x < terminal.cols; x++) {
    line.getCell(x, cell);
    if (cell.getWidth() === 0 && !cell.getChars() && x && line.getCell(x - 1).getWidth() === 2) continue;
    // xterm.js sometimes keeps a wide character that has lost its right half. The model blanks it.
    const halved = cell.getWidth() === 2 && (x + 1 === terminal.cols || line.getCell(x + 1).getWidth() > 0);
    const characters = halved ? "" : cell.getChars();
    const next = characters ? look(terminal._core, cell) : `0,0,${color(cell.bg)},0`;
    if (next !== current) description += `<${next}>`;
    current = next;
    description += characters || " ";
  }
  return description;
}

function describeBuffer(terminal, name, viewportOnly) {
  const buffer = terminal.buffer[name];
  const first = viewportOnly ? buffer.baseY : 0;
  const state = { [`${name} length`]: buffer.length - first };
  for (let y = first; y < buffer.length; y++) {
    const line = buffer.getLine(y);
    const wrapped = y > first && line.isWrapped ? "+" : "|";
    state[`${name} row ${y - buffer.baseY}`] = wrapped + describeRow(terminal, line);
  }
  return state;
}

function describe(terminal, viewportOnly) {
  const core = terminal._core;
  const { x, y, scrollTop, scrollBottom, tabs } = core.buffer;
  return {
    active: terminal.buffer.active.type,
    ...describeBuffer(terminal, "normal", viewportOnly),
    ...describeBuffer(terminal, "alternate", viewportOnly),
    cursor: [x, y, core.coreService.isCursorHidden],
    region: [scrollTop, scrollBottom],
    tabs: Object.keys(tabs).filter((stop) => stop > 0 && stop < terminal.cols),
    pen: look(core, core._inputHandler.getAttrData()),
    charset: core._charsetService.charset,
    modes: [terminal.modes, core.coreService.decPrivateModes, core.coreMouseService.activeEncoding],
    options: [terminal.options.convertEol, terminal.options.cursorBlink],
  };
}

function answer(request) {
  const original = play(request, request.original);
  const restored = play(request, request.restored);
  const [expected, actual] = [original, restored].map((each) => describe(each, request.viewportOnly));
  const differences = Object.keys(expected)
    .map((key) => [key, JSON.stringify(expected[key]), JSON.stringify(actual[key])])
    .filter(([, wanted, found]) => wanted !== found);

  const buffer = original.buffer.active;
  const lines = Array.from({ length: buffer.length }, (_, y) =>
    buffer.getLine(y).translateToString(true, 0, original.cols),
  );
  let replies = "";
  original.onData((data) => (replies += data));
  original._core.writeSync(request.queries);
  return { differences: differences.slice(0, 4), lines, replies };
}

process.on("uncaughtException", (error) => console.log(JSON.stringify({ differences: [error.stack] })));
createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(JSON.stringify(answer(JSON.parse(line))));
});
