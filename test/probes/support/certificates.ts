import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface Identity {
  readonly cert: string;
  readonly key: string;
  readonly certFrom: { readonly file: string };
  readonly keyFrom: { readonly file: string };
}

/** A certificate for 30 days that is its own CA, written as NAME.crt and NAME.key. */
export function makeIdentity(folder: string, name: string, altNames = `DNS:${name}`): Identity {
  const config = `[req]\nprompt=no\ndistinguished_name=dn\nx509_extensions=ext\n[dn]\nCN=${name}\n[ext]\nsubjectAltName=${altNames}\n`;
  writeFileSync(join(folder, `${name}.cnf`), config);
  for (const command of [
    `ecparam -name prime256v1 -genkey -noout -out ${name}.key`,
    `req -x509 -sha256 -days 30 -config ${name}.cnf -key ${name}.key -out ${name}.crt`,
  ]) {
    execFileSync("openssl", command.split(" "), { cwd: folder, stdio: "ignore" });
  }
  const [certFile, keyFile] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  return {
    cert: readFileSync(certFile, "utf8"),
    key: readFileSync(keyFile, "utf8"),
    certFrom: { file: certFile },
    keyFrom: { file: keyFile },
  };
}
