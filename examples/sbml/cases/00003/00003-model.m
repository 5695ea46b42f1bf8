(*

category:      Test
synopsis:      Decay of 100 molecules: A is binomial with p = exp(-t/2).
componentTags: Compartment, Reaction, Species
testTags:      Amount
testType:      StochasticTimeCourse
levels:        3.2
generatedBy:   Analytic

*)
