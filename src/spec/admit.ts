import type { Admission, AdmissionContext } from "./admission.ts";
import { Intake } from "./intake.ts";

/**
 * Admits a Pod, workload or List that came from no file, such as the body of a request.
 * `namespace` is for the objects that name none. The document is left unchanged.
 */
export function admitDocument(
  document: unknown,
  context: AdmissionContext,
  options: { namespace?: string } = {},
): Admission {
  const intake = new Intake(context);
  intake.addDocument(document, { namespace: options.namespace });
  return intake.finish();
}
