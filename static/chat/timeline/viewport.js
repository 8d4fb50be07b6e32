/**
 * Decides which rows are in the DOM, and keeps the view still while they change: at the end for someone who
 * follows the conversation, else on the row being read. Safari has no scroll anchoring, so this does its own.
 */
import { whenIdle } from "../../core/device.js";

/** The weight of the rows that one task may add: about a phone's screen, laid out well within 100 ms. */
const STEP = 1200;
/** Rows are dropped this many at a time, or more. */
const FEWEST_DROPPED = 4;
/** Rows are added when fewer pixels than this are left beyond the view, and dropped when they are `FAR`. */
const NEAR = 700;
const FAR = 2500;
/** Scrolling down to within this many pixels of the end resumes following. */
const CATCH_UP_DISTANCE = 40;
/** More new weight than this at once, as when history is replayed, is skipped rather than laid out. */
const LARGEST_BURST = 16 * STEP;

/** @template {{ key: string }} Row */
export class Viewport {
  following = true;
  /** @type {Row[]} */
  #rows = [];
  #start = 0;
  #end = 0;
  /** Stands in for the rows dropped while following, so that those on screen keep their place in the page. */
  #gap = 0;
  #scrollTop = 0;
  /** @type {{ element: HTMLElement, top: number }[]} Several, as the first may be gone after a change. */
  #anchors = [];
  /** @type {{ scroller: HTMLElement, list: HTMLElement } | null} */
  #elements = null;
  #isSlideDue = false;
  /** Nothing has been added yet to the rows that the view started with. */
  #isFresh = false;
  #weigh;
  #render;
  #onNearTop;

  /**
   * @param {(row: Row) => number} weigh What a row costs to lay out, in characters of Markdown.
   * @param {() => void} render Has `select` called again, and then `settle`.
   * @param {() => void} onNearTop
   */
  constructor(weigh, render, onNearTop) {
    this.#weigh = weigh;
    this.#render = render;
    this.#onNearTop = onNearTop;
  }

  get showsFirstRow() {
    return this.#start === 0;
  }

  /**
   * @param {HTMLElement} scroller
   * @param {HTMLElement} list Its children are the rows, and `scroller` is their offset parent.
   */
  attach(scroller, list) {
    this.#elements = { scroller, list };
    const observer = new ResizeObserver(() => this.moved());
    observer.observe(scroller);
    observer.observe(list);
    return () => {
      observer.disconnect();
      this.#elements = null;
    };
  }

  /**
   * The rows to render. Call it right before the DOM changes.
   * @param {Row[]} rows
   */
  select(rows) {
    this.#noticeScrolling();
    if (rows !== this.#rows) this.#relocate(rows);
    return rows.slice(this.#start, this.#end);
  }

  /** Call it after the DOM has changed. */
  settle() {
    this.#elements?.list.style.setProperty("padding-top", `${this.#gap}px`);
    this.#holdStill(false);
    // A view that is not full yet is filled before it is painted.
    if (this.following && this.#scrollTop === 0 && this.#start > 0) this.#slide();
    this.#slideSoon();
  }

  /** Call it when the view has scrolled. */
  moved() {
    this.#holdStill();
    this.#slideSoon();
  }

  /** Keep the view where it is, although it is at the end: something in it is about to unfold. */
  stay() {
    this.following = false;
  }

  jumpToEnd() {
    if (this.#end < this.#rows.length) this.#restartAtEnd();
    this.following = true;
    this.#scrollTop = 0;
    this.#render();
  }

  /** @param {Row[]} rows */
  #relocate(rows) {
    const shown = this.#rows.slice(this.#start, this.#end);
    /** @type {(row: Row) => number} */
    const placeOf = (row) => rows.findLastIndex(({ key }) => key === row.key);
    const survivor = shown.find((row) => placeOf(row) >= 0);
    this.#rows = rows;
    if (survivor) {
      this.#start = Math.max(0, placeOf(survivor) - shown.indexOf(survivor));
      this.#end = Math.min(rows.length, this.#start + shown.length);
    }
    const isBurst = () => this.#reach(this.#end, 1, LARGEST_BURST) < rows.length;
    if (!survivor || (this.following && isBurst())) this.#restartAtEnd();
    else if (this.following) this.#end = this.#reach(this.#end, 1);
  }

  /**
   * How far an edge of the shown rows gets with `weight`: by one row at least, if there is one.
   * @param {number} edge
   * @param {1 | -1} direction
   */
  #reach(edge, direction, weight = STEP) {
    for (let place = edge, left = weight; ; place += direction) {
      const row = this.#rows[direction > 0 ? place : place - 1];
      if (!row) return place;
      left -= this.#weigh(row);
      if (left < 0 && place !== edge) return place;
    }
  }

  #restartAtEnd() {
    this.#end = this.#rows.length;
    this.#start = this.#reach(this.#end, -1);
    this.#isFresh = true;
    this.#gap = 0;
    this.#scrollTop = 0;
    this.following = true;
  }

  #noticeScrolling() {
    if (!this.#elements) return;
    const { scrollTop, scrollHeight, clientHeight } = this.#elements.scroller;
    const distance = scrollHeight - clientHeight - scrollTop;
    const moved = scrollTop - this.#scrollTop;
    if (moved < 0 && distance > 1) this.following = false;
    else if (moved > 0 && distance < CATCH_UP_DISTANCE && this.#end === this.#rows.length)
      this.following = true;
    this.#scrollTop = scrollTop;
  }

  #holdStill(mayHaveScrolled = true) {
    if (!this.#elements?.scroller.clientHeight) return;
    const { scroller, list } = this.#elements;
    const wasFollowing = this.following;
    if (mayHaveScrolled) this.#noticeScrolling();
    const anchor = this.#anchors.find(({ element }) => element.isConnected);
    const shift = anchor ? anchor.element.offsetTop - anchor.top : 0;
    // Setting the position ends a finger's momentum, so it is left alone where nothing moved.
    if (this.following) scroller.scrollTop = scroller.scrollHeight;
    else if (shift) scroller.scrollTop = this.#scrollTop + shift;
    this.#scrollTop = scroller.scrollTop;
    const atEnd = scroller.scrollHeight - scroller.clientHeight - this.#scrollTop <= 1;
    if (atEnd && this.#end === this.#rows.length) this.following = true;
    const rows = rowsIn(list);
    const first = rows.findIndex((row) => row.offsetTop + row.offsetHeight > this.#scrollTop);
    this.#anchors = rows.slice(first, first + 3).map((element) => ({ element, top: element.offsetTop }));
    if (this.following !== wasFollowing) this.#render();
  }

  /** Each step is a task of its own, so that keys are handled in between. */
  #slideSoon() {
    if (this.#isSlideDue) return;
    this.#isSlideDue = true;
    const slide = () => {
      this.#isSlideDue = this.#isFresh = false;
      this.#holdStill();
      this.#slide();
    };
    if (this.#isFresh) whenIdle(slide);
    else setTimeout(slide);
  }

  #slide() {
    if (!this.#elements?.scroller.clientHeight) return;
    const { scroller, list } = this.#elements;
    const rows = rowsIn(list);
    if (rows.length !== this.#end - this.#start) return; // The last slide is not rendered yet.
    const top = scroller.scrollTop;
    const bottom = top + scroller.clientHeight;
    const nearTop = top - this.#gap < NEAR;
    const farAbove = rows.filter((row) => row.offsetTop + row.offsetHeight < top - FAR).length;
    const farBelow = rows.filter((row) => row.offsetTop > bottom + FAR).length;
    // Dropping comes first, or a fast scroll would never leave time for it.
    if (farAbove >= FEWEST_DROPPED && farAbove < rows.length) {
      this.#start += farAbove;
      if (this.following)
        this.#gap += rows[farAbove].getBoundingClientRect().top - rows[0].getBoundingClientRect().top;
    } else if (farBelow >= FEWEST_DROPPED) {
      this.#end -= farBelow;
    } else if (nearTop && (this.#start > 0 || this.#gap > 0)) {
      this.#start = this.#reach(this.#start, -1);
      this.#gap = 0;
    } else if (scroller.scrollHeight - bottom < NEAR && this.#end < this.#rows.length) {
      this.#end = this.#reach(this.#end, 1);
    } else {
      if (nearTop) this.#onNearTop();
      return;
    }
    this.#render();
  }
}

/** @param {HTMLElement} list */
function rowsIn(list) {
  return /** @type {HTMLElement[]} */ ([...list.children]);
}
