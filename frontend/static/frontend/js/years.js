/** Keeps the two-handled slider of `parts/finder.html` and its two fields in step. A handle at its end sets no limit. */
export function linkYears(group) {
  const fields = [...group.querySelectorAll("[type=number]")];
  const handles = [...group.querySelectorAll("[type=range]")];
  const ends = [handles[0].min, handles[0].max];

  function show() {
    handles.forEach((handle, side) => {
      handle.value = fields[side].value || ends[side];
      const share = ends[0] === ends[1] ? side : (handle.value - ends[0]) / (ends[1] - ends[0]);
      handle.parentElement.style.setProperty(side ? "--to" : "--from", `${100 * share}%`);
    });
  }

  handles.forEach((handle, side) =>
    handle.addEventListener("input", () => {
      const crossed = handles[0].valueAsNumber > handles[1].valueAsNumber;
      for (const each of crossed ? [0, 1] : [side]) fields[each].value = handle.value === ends[each] ? "" : handle.value;
    }),
  );
  group.addEventListener("input", show);
  show();
}
