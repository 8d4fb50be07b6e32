// The jobs panel: the commands that the agent runs, with their output.

import { language } from "../core/i18n.js";
import { classes, html, useState } from "../core/preact.js";
import { call, useStream } from "../core/server.js";
import { Button, Empty, ErrorNotice, Icon, Spinner } from "../ui/controls.js";
import { confirm } from "../ui/dialog.js";
import { loadStyle } from "../ui/lazy.js";
import { attempt } from "../ui/toast.js";
import { JobOutput } from "./job-output.js";
import { t } from "./strings.js";

await loadStyle("panels/jobs.css");

/**
 * @typedef {{id: string, label: string, status: "running" | "stopping" | "completed" | "killed" | "failed",
 *   progress?: "background" | "awaiting-approval", detail?: string, startedAt: number, finishedAt?: number}} Job
 */

const ICONS = {
  running: "circle-dot",
  background: "circle-dot",
  "awaiting-approval": "shield",
  stopping: "circle-dot",
  completed: "circle-check",
  killed: "ban",
  failed: "circle-x",
};

const clock = new Intl.DateTimeFormat(language, { timeStyle: "short" });

/** @param {Job} job */
function facts({ detail, startedAt, finishedAt }) {
  const code = /^exit code ([1-9]\d*)$/.exec(detail ?? "")?.[1];
  const seconds = finishedAt && Math.round((finishedAt - startedAt) / 1000);
  const duration =
    seconds && (seconds < 120 ? t("seconds", { n: seconds }) : t("minutes", { n: Math.round(seconds / 60) }));
  return [code && t("exitCode", { code }), clock.format(startedAt), duration].filter(Boolean);
}

/** @param {{sessionId: string, job: Job, startsOpen: boolean}} props */
function JobRow({ sessionId, job, startsOpen }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const [isStopping, setStopping] = useState(false);
  const phase = (job.status === "running" && job.progress) || job.status;
  const stop = async () => {
    if (!(await confirm({ title: t("stopTitle"), text: job.label, action: t("stop"), danger: true }))) return;
    setStopping(true);
    await attempt(() => call("job/kill", { sessionId, jobId: job.id }));
    setStopping(false);
  };
  return html`<li class="job ${phase}">
    <div class="row">
      <button type="button" class="job-summary grow" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>
        <${Icon} name=${ICONS[phase]} />
        <span class=${classes("job-label mono", !isOpen && "truncate")}>${job.label}</span>
        <span class="job-facts">
          ${[t(phase), ...facts(job)].join(" · ")}
          <${Icon} name=${isOpen ? "chevron-down" : "chevron-right"} size=${14} />
        </span>
      </button>
      ${
        (phase === "running" || phase === "background") &&
        html`<${Button} small busy=${isStopping} aria-label=${t("stopCommand", job)} onClick=${stop}>${t("stop")}<//>`
      }
    </div>
    ${isOpen && html`<${JobOutput} sessionId=${sessionId} job=${job} />`}
  </li>`;
}

/** @param {{sessionId: string}} props */
export function JobsPanel({ sessionId }) {
  const [jobs, setJobs] = useState(/** @type {Job[] | null} */ (null));
  const [error, setError] = useState(/** @type {unknown} */ (null));
  useStream("job/list", { sessionId }, { onItem: (rows) => setJobs(rows.jobs), onError: setError });
  if (error) return html`<${ErrorNotice} error=${error} />`;
  if (!jobs) return html`<div class="empty late"><${Spinner} /></div>`;
  if (!jobs.length) return html`<${Empty} icon="activity" title=${t("noJobs")} text=${t("noJobsText")} />`;
  const sorted = [...jobs].reverse().sort((a, b) => Number(!b.finishedAt) - Number(!a.finishedAt));
  return html`<ul class="jobs plain-list">
    ${sorted.map(
      (job) => html`<${JobRow} key=${job.id} sessionId=${sessionId} job=${job}
        startsOpen=${job.progress === "background" || jobs.length === 1} />`,
    )}
  </ul>`;
}
