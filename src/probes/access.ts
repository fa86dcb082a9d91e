import type { SecretAccess } from "../spec/secret-access.ts";
import type { AddressAccess } from "./net/address-rules.ts";

/** What the operator lets the probes of one process reach and read. It is plain JSON. */
export interface ProbeAccess extends AddressAccess, SecretAccess {}
