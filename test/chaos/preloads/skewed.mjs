// Sets this process's wall clock off by CHAOS_SKEW_MS, as on a machine whose time is wrong.
const skewMs = Number(process.env.CHAOS_SKEW_MS);
const trueNow = Date.now;

Date.now = () => trueNow() + skewMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});
Object.defineProperty(performance, "timeOrigin", { value: performance.timeOrigin + skewMs });
