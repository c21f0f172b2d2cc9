export type ShadowVerdict = 'CONFIRMED' | 'REFUTED' | 'UNCERTAIN'
