/** The port of a server that listens on TCP. */
export const portOf = (server) => server.address().port
