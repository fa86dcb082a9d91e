import type { Service } from "../../engine/engine.ts";
import { FLEETPROBE_PATH, type Route } from "../http/routing.ts";

export function engineStatusRoutes(service: Service): Route[] {
  return [
    {
      method: "GET",
      path: `${FLEETPROBE_PATH}/status`,
      handle: async (c) => c.json(await service.status()),
    },
  ];
}
