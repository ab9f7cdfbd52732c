// npm's oidc-provider on loopback. The accounts are read from a JSON file at each use, so a test can change them.
import { readFileSync } from "node:fs";
import Provider from "oidc-provider";

const [port, redirectUri, accountsFile, claimsIn] = process.argv.slice(2);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: "gateway",
      client_secret: "a secret+with/odd:signs",
      redirect_uris: [redirectUri],
      grant_types: ["authorization_code", "refresh_token"],
    },
  ],
  claims: { email: ["email", "email_verified"], profile: ["name", "groups", "hd"] },
  conformIdTokenClaims: claimsIn === "userinfo",
  pkce: { required: () => true },
  rotateRefreshToken: true,
  findAccount(_, sub) {
    const claims = JSON.parse(readFileSync(accountsFile))[sub];
    return claims && { accountId: sub, claims: () => ({ sub, ...claims }) };
  },
});
provider.listen(Number(port), "127.0.0.1");
