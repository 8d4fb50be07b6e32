/** The shapes that the chat reads from the wire (docs/api/chat.md) and those it makes of them. */

/**
 * @typedef {{ type: string, seq: number, time: number, data: any }} SessionEvent
 * @typedef {{ attachmentId: string, mediaType: string, width: number, height: number, name?: string }} ImageRef
 * @typedef {{ type: string, text?: string, name?: string, attachment?: any }} Block
 * @typedef {{ id: string, content: Block[], source: { kind: string, rpcId?: string } }} Message
 * @typedef {{ content: string, status: "pending" | "in_progress" | "completed" }} Todo
 * @typedef {{ type: "diff", path: string, oldText: string | null, newText: string }} Diff
 *
 * @typedef {object} Tool
 * @property {string} title
 * @property {string} kind
 * @property {string} status
 * @property {{ path: string, line?: number }[]} locations
 * @property {(Diff | Block)[]} content
 * @property {any} [rawInput]
 * @property {string} [output]
 * @property {number | null} [exitCode]
 *
 * @typedef {{ key: string, seq: number } & (
 *   | { kind: "user", message: Message }
 *   | { kind: "text", text: string, live: boolean, leadsToTool: boolean }
 *   | { kind: "thought", text: string, live: boolean }
 *   | { kind: "block", block: Block }
 *   | { kind: "tool", callId: string, tool: Tool, approval?: string }
 *   | { kind: "plan", todos: Todo[] }
 *   | { kind: "notice", severity: string, code: string, text: string, params?: Record<string, any> }
 *   | { kind: "compaction", id: string, status: string, summary?: string }
 *   | { kind: "form", message: string, action: "accept" | "decline" | "cancel" }
 *   | { kind: "boundary", boundary: string }
 *   | { kind: "ending", reason: { kind: string, error?: { code: string, message: string } } }
 * )} Entry One thing that happened. An entry is never altered; a newer one with the same key replaces it.
 */

/**
 * @template {Entry["kind"]} Kind
 * @typedef {Entry & { kind: Kind }} EntryOf
 */

export {};
