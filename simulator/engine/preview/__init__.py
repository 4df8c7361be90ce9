"""Work out what placements would do to the areas and the scores, without making them.

A *preview* takes two steps. A *survey* describes the areas around a spot, which are the same for
every face. Then vector formulas try faces on that description, 32 placements at a time: either 32
faces at one spot, or one face at 32 spots.

    sites, shores   survey one spot, or 32 empty spots
    piece_contacts  the extra survey for `neutral_contacts = "pieces"`
    fans            prepare the faces
    previews        the areas after each placement
    effects         what the house rules would do after each placement
    scores          the scores and leads after each placement
    greedy          the placement with the best lead
"""
