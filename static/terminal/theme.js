// Dark in both of the page's themes. The server tells programs these colours (terminal/queries.py).

export const THEME = {
  foreground: "#d9dde3",
  background: "#14161a",
  cursor: "#d9dde3",
  cursorAccent: "#14161a",
  selectionBackground: "#4cc9b855",
  overviewRulerBorder: "#14161a",
  black: "#23272e",
  red: "#f0717a",
  green: "#8fcf7a",
  yellow: "#e8c270",
  blue: "#6cb0f5",
  magenta: "#cf8fe8",
  cyan: "#5fc6d0",
  white: "#c5cad3",
  brightBlack: "#7c8594",
  brightRed: "#ff929a",
  brightGreen: "#aee69b",
  brightYellow: "#f7d990",
  brightBlue: "#94c7ff",
  brightMagenta: "#e2adf7",
  brightCyan: "#86dfe7",
  brightWhite: "#ffffff",
};

export const MATCH_COLOURS = {
  matchBackground: "#54451c",
  matchOverviewRuler: "#e8c270",
  activeMatchBackground: "#8a5a10",
  activeMatchColorOverviewRuler: "#f7d990",
};
