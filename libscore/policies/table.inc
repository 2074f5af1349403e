/* Every policy. POLICY(x) stands for swi_policy_x, which policies/x.c defines. */
POLICY(marginal)
POLICY(default)
POLICY(surplus)
POLICY(pack)
POLICY(carbon)
POLICY(power)
POLICY(peak)
POLICY(threshold)
