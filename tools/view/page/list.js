// Element constructors, and lists that stay fast at any length.
"use strict";

/** Strings among the children become text, so nothing from the program is ever read as markup. */
function element(tag, className, ...children) {
  const created = document.createElement(tag);
  if (className) created.className = className;
  created.append(...children);
  return created;
}

function button(action, ...children) {
  const created = element("button", "", ...children);
  created.addEventListener("click", action);
  return created;
}

const ROW_HEIGHT = 18;

/** A scrolling list with a cursor, which makes elements only for the rows in view. */
class List {
  /** `render(item, index)` makes a row; `onSelect(item, index, event)` handles a click or a key. */
  constructor(container, render, onSelect) {
    Object.assign(this, { container, render, onSelect, items: [], cursor: NONE });
    this.content = container.appendChild(element("div"));
    container.addEventListener("scroll", () => this.draw());
    container.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.draw()).observe(container);
  }

  get pageRows() {
    return Math.ceil(this.container.clientHeight / ROW_HEIGHT);
  }

  setItems(items) {
    this.items = items;
    this.cursor = NONE;
    this.draw();
  }

  draw() {
    this.content.style.height = `${this.items.length * ROW_HEIGHT}px`;
    const first = Math.min(Math.floor(this.container.scrollTop / ROW_HEIGHT), this.items.length);
    this.content.style.paddingTop = `${first * ROW_HEIGHT}px`;
    const rows = this.items.slice(first, first + this.pageRows + 1).map((item, offset) => {
      const row = this.render(item, first + offset);
      row.classList.add("row");
      row.classList.toggle("cursor", first + offset === this.cursor);
      row.addEventListener("click", (event) => this.moveTo(first + offset, event));
      return row;
    });
    this.content.replaceChildren(...rows);
  }

  /** Puts the cursor on a row and brings it into view, without selecting it. */
  reveal(index) {
    if (index === NONE) return;
    this.cursor = index;
    const offset = index * ROW_HEIGHT - this.container.scrollTop;
    if (offset < 0 || offset > this.container.clientHeight - 2 * ROW_HEIGHT)
      this.container.scrollTop = index * ROW_HEIGHT - this.container.clientHeight / 3;
    this.draw();
  }

  moveTo(index, event) {
    if (index === NONE) return;
    this.reveal(index);
    this.onSelect(this.items[index], index, event);
  }

  /** Moves to the next item after the cursor that passes `predicate`, wrapping at the end. */
  moveToNext(predicate) {
    const later = this.items.findIndex(
      (item, index) => index > this.cursor && predicate(item, index),
    );
    this.moveTo(later === NONE ? this.items.findIndex(predicate) : later);
  }

  onKey(event) {
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -this.pageRows,
      PageDown: this.pageRows,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
    };
    if (!(event.key in steps)) return;
    event.preventDefault();
    this.moveTo(Math.min(Math.max(this.cursor + steps[event.key], 0), this.items.length - 1));
  }
}
