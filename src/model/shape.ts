/** How a column of the app's own bookkeeping moves. */
export type Shape = 'clock' | 'step'
