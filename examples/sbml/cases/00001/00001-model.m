(*

category:      Test
synopsis:      First-order decay: A = 10 exp(-t/2).
componentTags: Compartment, Reaction, Species
testTags:      Amount
testType:      TimeCourse
levels:        3.2
generatedBy:   Analytic

*)
