import { go, SETTINGS } from "../app/router.js";
import { insertText } from "../core/panes.js";
import { html } from "../core/preact.js";
import { call } from "../core/server.js";
import { settings, useProjection } from "../core/sessions.js";
import { useStore } from "../core/store.js";
import { MenuButton } from "../ui/menu.js";
import { t } from "./strings.js";

/** @param {{sessionId: string}} props Others go to the button. */
export function QuickMenuButton({ sessionId, ...attributes }) {
  const { quickCommands = [], tempFolderPrompt = "" } = useStore(settings);
  const isChat = useProjection(sessionId, "hybrid")?.side === "acp";
  const insertFolderPrompt = async () => {
    const { path } = await call("uploads/folder", { sessionId });
    await insertText(sessionId, tempFolderPrompt.split("{dir}").join(path));
  };
  const command = (/** @type {{name?: string, body: string, enter: boolean}} */ { name, body, enter }) => ({
    icon: enter && !isChat ? "corner-down-left" : "text-cursor-input",
    label: name || body.split("\n")[0].slice(0, 80),
    hint: name ? body : undefined,
    onSelect: () => insertText(sessionId, body, { enter }),
  });
  const items = [
    { icon: "folder", label: t("tempFolderPrompt"), onSelect: insertFolderPrompt },
    ...quickCommands.map(command),
    "separator",
    { icon: "pencil", label: t("editQuickCommands"), onSelect: () => go(`${SETTINGS}/commands`) },
  ];
  return html`<${MenuButton} icon="zap" label=${t("quickCommands")}
    heading=${t(isChat ? "insertMessage" : "quickCommands")} items=${items} ...${attributes} />`;
}
