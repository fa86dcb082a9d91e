/** The Kubernetes release whose probes these follow. Servers filter their logs by these names. */
const KUBERNETES_VERSION = "1.34";

export const PROBE_AGENT: string = `kube-probe/${KUBERNETES_VERSION}`;
export const HOOK_AGENT: string = `kube-lifecycle/${KUBERNETES_VERSION}`;
